"""report.html: one self-contained page that says what a sweep found."""
