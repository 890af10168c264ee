"""From stored evidence to verdicts, claims and controls. No I/O beyond reading the suite."""
