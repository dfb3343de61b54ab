"""What a case and a finding are, and how they are stored."""
