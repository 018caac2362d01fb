"""`evoduel roster`: a cast of opponents, each with a name and a sentence, and one page about them."""
