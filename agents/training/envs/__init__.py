"""The environments that learners train on."""
