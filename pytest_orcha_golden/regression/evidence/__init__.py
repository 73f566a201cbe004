"""What says that one of two readings is the right one. Where it could mislead, it says nothing."""
