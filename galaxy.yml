---
namespace: groundwork
name: infra
version: 0.1.0
description: Provisions from Terraform configurations, lays out disks and bootstraps Kubernetes
readme: README.md
authors: [Groundwork contributors]
license: [GPL-3.0-or-later]
tags: [cloud, infrastructure, kubernetes, storage, terraform]
repository: ""

# `make dist` builds the tarball from the source distribution, whose exact allow-list is in pyproject.toml.
# These patterns guard a build made straight from a working tree, which ignores .gitignore.
# The `manifest` key would be neater, but with it an install from git fails wherever distlib is missing.
build_ignore:
  # At the top, all but LICENSE, README.md, docs, examples, meta, playbooks, plugins, requirements.txt and roles.
  - "[!LRdempr]*"
  - "d[!o]*"
  - "e[!x]*"
  - "m[!e]*"
  - "p[!l]*"
  - "r[!eo]*"
  # Anywhere, hidden files and every ending but .py, .lark, .typed, .yml, .j2, .tf and .md.
  - "*/.*"
  - "*.*[!ykdl2ft]"
  - "*.*[!p]y"
  - "*.*[!r]k"
  - "*.*[!em]d"
  - "*.*[!m]l"
  - "*.*[!y]ml"
  - "*.*[!j]2"
  - "*.*[!t]f"
  - "*/*.*t"
  # Patterns cannot tell a file without an ending from a folder, nor a kubeconfig from other YAML.
  - "*kubeconfig"
  - "*kubeconfig.yml"
  - "*/id_*"
  - "*key"
