"""Where state is kept. A backend stores bytes and a lock; it reads neither the state nor the journal."""
