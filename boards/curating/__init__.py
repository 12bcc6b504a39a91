"""What a dataset's curator may change, what a change does to its boards, and its history."""
