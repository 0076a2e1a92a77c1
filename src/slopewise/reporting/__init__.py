"""Tables, figures, verdicts and executed notebooks."""
