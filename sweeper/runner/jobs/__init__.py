"""Work other than a sweep's plan. It runs in the same loop, and so has the same protection."""
