"""A person's marks: their tiers, their record, merging them with ours, learning from them."""
