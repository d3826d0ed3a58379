# For whilly do. However the agent's turn ends, the person has the next word, so the loop needs no limit.
pipeline:
  loop:
    max: unbounded
    do:
      - id: work
        tap:
          - agent: {}
      - id: ready
        human.approve: { what: "Its agent stays open. Land its work as it stands, or drop it?" }
        wires: { rejected: { to: work, max: 1000 } }
      - verify: {}
      - land: {}
