"""Sign-in to CKAN through an OpenID Connect provider."""
