# Collects gld_efficiency for the other 1 kernel.
# Found on a simulated board: it says nothing about a real one.
workload:
- ./app
cwd: /tmp/sample/bundles
metrics:
- gld_efficiency
retest: true
kernels: scale
retries: 0
trace: 'off'
max_resets: 1
simulate: /tmp/sample/bundles/board.json
