"""What one message asks for: its writer's own sentences, their clauses, and the themes that those fit."""
