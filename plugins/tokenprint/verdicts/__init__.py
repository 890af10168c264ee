"""From the probes' assessments to verdicts, claims and the gate. Nothing here reads or writes a file."""
