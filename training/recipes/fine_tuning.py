class FineTuning: pass
