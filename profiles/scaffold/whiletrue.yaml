# yaml-language-server: $schema={{schema}}
# Each task goes through this. whilly plan draws it, and whilly validate checks it.
pipeline:
  # A Ralph loop: a fresh agent each round, until it says that it is done and the checks in whilly.toml pass.
  loop:
    max: 5
    do:
      - agent: { uses: ./agents/implement.md, fresh: true }
      - verify
