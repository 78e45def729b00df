"""From scores and knowledge to an answer: the null allele, the prediction and PVS1."""
