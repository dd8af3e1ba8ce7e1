"""`docmill mcp`"""
