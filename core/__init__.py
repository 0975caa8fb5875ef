"""What every app uses: programmes and roles, jobs, imports and the table reader."""
