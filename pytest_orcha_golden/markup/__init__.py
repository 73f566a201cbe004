"""Tables, escaping and the page frame: where users' text is kept from being read as markup."""
