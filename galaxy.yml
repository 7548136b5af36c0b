---
namespace: dms
name: platform
version: 0.1.0
readme: README.md
authors: [The dmsctl maintainers]
description: Builds and runs a research data platform from one file
tags: [infrastructure, linux, storage]
build_ignore:
  # The Python package and its development
  - benchmarks
  - cli
  - dist
  - inventories
  - Makefile
  - molecule
  - pyproject.toml
  - requirements.lock
  - scripts
  - tests
  # What may lie about in a checkout
  - ".*"
  - "*/.*"
  - "*.egg-info"
  - "*.tar"
  - "*.tar.gz"
  - "*clouds.yaml"
  - "*environment.id"
  - "*platform.yml"
  - "*secrets.vault"
