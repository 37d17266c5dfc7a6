"""The trusted checkers of certificates; they import no solver and do no search."""
