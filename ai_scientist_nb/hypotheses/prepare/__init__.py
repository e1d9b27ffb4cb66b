"""The prepare stage: from the files as read to the tables that are analysed."""
