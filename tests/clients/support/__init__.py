"""What the client tests share: fixtures to build, ways to store them, dbgfs and its clients."""
