# Collects flop_count_sp for the other 1 kernel (not yet tried together).
# Found on a simulated board: it says nothing about a real one.
workload:
- ./app
cwd: /tmp/sample/bundles
metrics:
- flop_count_sp
retest: true
kernels: fill
retries: 0
trace: 'off'
max_resets: 1
simulate: /tmp/sample/bundles/board.json
