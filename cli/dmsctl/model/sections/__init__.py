"""The keys of platform.yml, with the defaults that components share.

A key's docstring is its description in docs/settings.md and in editors; `make reference` carries it there. Where the
value in the code does not say what leaving the key out does, the docstring ends with "Default: ...".
"""
