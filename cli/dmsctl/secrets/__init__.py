"""Passwords, keys and certificates: generated once, and kept in Ansible Vault."""
