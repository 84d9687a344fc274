"""What works on agents and runs from outside: check, report, bench and export."""
