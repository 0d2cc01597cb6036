a: &x {b: 0x1F, c: [on, ~, 1e3]} # note
d:
  <<: *x
  ? e
  : !!str 1
