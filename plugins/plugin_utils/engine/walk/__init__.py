"""Evaluating a configuration instance by instance, as validate, plan, apply and console all do."""
