"""`docmill ask`"""
