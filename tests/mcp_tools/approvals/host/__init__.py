"""The sample CRM, with writes that leave a trace outside the database and can be held up."""
