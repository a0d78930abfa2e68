BP_LAB ?= bp-lab
.PHONY: report report-zh report-full notebooks

report:
	$(BP_LAB) report

report-zh:
	$(BP_LAB) report --language zh --out exported/zh

report-full:
	$(BP_LAB) report --full

notebooks:
	$(BP_LAB) notebooks
