---
namespace: dms
name: platform
version: 0.1.0
readme: README.md
authors: [The dmsctl maintainers]
description: Builds and runs a research data platform from one file
tags: [infrastructure, linux, storage]
build_ignore: [".*", benchmarks, cli, inventories, molecule, tests]
