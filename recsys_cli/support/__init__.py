"""What every layer needs: errors, messages, threads, hashes and the cache."""
