"""One module a page. Pages show records and collect choices; they decide nothing."""
