<?xml version="1.0" encoding="UTF-8"?>
<tileset version="1.10" tiledversion="1.10.2" name="cast" tilewidth="24" tileheight="24" tilecount="64" columns="8">
 <image source="../sprites.png" width="192" height="192"/>
 <tile id="0" type="hero"/>
 <tile id="16" type="seed"/>
 <tile id="45" type="thorns"/>
 <tile id="46" type="mushroom"/>
 <tile id="48" type="lantern"/>
 <tile id="52" type="flag"/>
</tileset>
