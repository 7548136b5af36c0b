"""NiFi, Vault and the transfers. As a package, so that their platform is destroyed after its last test."""
