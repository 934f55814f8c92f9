<?xml version="1.0" encoding="UTF-8"?>
<mime-info xmlns="http://www.freedesktop.org/standards/shared-mime-info">
  <mime-type type="application/x-rsrn-run">
    <comment>RSRN Lab run</comment>
    <icon name="rsrn-lab"/>
    <glob pattern="*.rsrn"/>
  </mime-type>
</mime-info>
