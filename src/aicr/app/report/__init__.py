"""Results as text, JSON, SARIF, JUnit and HTML."""
