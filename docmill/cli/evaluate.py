"""`docmill eval`"""
