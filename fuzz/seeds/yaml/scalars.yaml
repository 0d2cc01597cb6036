---
a: |+
  one

b: >-
  two
  three
c: "x\ty
  z"
...
---
d:
- - 'it''s'
  - e: 1
