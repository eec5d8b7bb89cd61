- id: dialint
  name: dialint
  description: Check that the dialogues in agent transcripts are coherent
  entry: dialint
  language: rust
  files: '\.(lc|acl)(\.gz)?$'
