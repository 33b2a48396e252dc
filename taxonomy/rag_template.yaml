# Six ways in which answers from retrieved passages often fail.
failure_modes:
  - name: Citation points at nothing
    definition: A citation names a passage that was not retrieved or never reached the prompt.
    stage: synthesis
  - name: Cites an outdated source
    definition: The answer relies on a passage that a later revision has replaced.
    stage: synthesis
  - name: Answers without sources
    definition: The answer cites nothing, or had nothing to go on and should have said so.
    stage: synthesis
  - name: Claims more than the source says
    definition: A claim has no support in the passages, or an opinion is passed off as a finding.
    stage: synthesis
  - name: Hides a disagreement between sources
    definition: The passages contradict each other, and the answer presents one side as settled.
    stage: synthesis
  - name: The right passage was not retrieved
    definition: A passage that answers the question exists, and the search did not return it.
    stage: retrieval
