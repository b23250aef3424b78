"""From what a person asks with to the results that they see."""
