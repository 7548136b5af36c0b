---
argument_specs:
  main:
    short_description: HTTPS in front of a host's sites
    options:
      nginx_uploads_at_once:
        type: int
        description: Large uploads in progress, beyond which one gets 503. Keep it below all of CKAN's threads.
