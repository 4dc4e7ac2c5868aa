"""From cells of text to numbers, dates, booleans and tidy words."""
