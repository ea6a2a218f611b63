"""The pages that several flows show. Pages show records and collect choices; they decide nothing."""
