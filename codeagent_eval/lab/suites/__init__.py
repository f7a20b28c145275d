"""Code suites, their evaluators and files of answers, as users save them."""
