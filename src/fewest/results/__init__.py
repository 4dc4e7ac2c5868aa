"""What users get back: named, frozen results that know their stored form."""
