"""Layers behind passwords and signatures are read, and nothing written gives those away."""

import os
import re
import subprocess
import sys
from pathlib import Path

import pytest
from osgeo import gdal
from qgis.core import (
    Qgis,
    QgsApplication,
    QgsAuthMethodConfig,
    QgsProcessingException,
    QgsProcessingFeedback,
    QgsRasterLayer,
    QgsVectorLayer,
)

from neural_landcover.core.errors import without_secrets
from tests import farm as tidy
from tests import file_server
from tests.file_server import KEY, PASSWORD, SIGNATURE
from tests.qgis_session import run

SCRAPS = [PASSWORD, KEY, "madeupsecret", *re.findall(r"\w+", SIGNATURE)]
ADDRESSES = {
    "password": f"/vsicurl/http://ann:{PASSWORD}@{{host}}/{{name}}",
    "signature": f"/vsicurl/http://{{host}}/{{name}}?v=1&sig={SIGNATURE}",
}


@pytest.fixture
def host(farm, monkeypatch):
    monkeypatch.setenv("no_proxy", "127.0.0.1")
    words = [sys.executable, file_server.__file__, farm.folder]
    with subprocess.Popen(words, stdout=subprocess.PIPE, text=True) as server:
        yield f"127.0.0.1:{int(server.stdout.readline())}"
        server.terminate()


def assert_no_secret(*texts):
    assert not [scrap for scrap in SCRAPS for text in texts if scrap.lower() in text.lower()]


def assert_mapped_in_secret(farm, **inputs):
    """The report, once every output and the log have been searched."""
    (folder := farm.folder / "out").mkdir()
    names = {"OUTPUT": "a.tif", "REPORT": "a.html", "MODEL": "a.json", "METRICS": "b.json"}
    outcome = farm.classify(METHOD=1, **inputs, **{k: folder / v for k, v in names.items()})
    assert outcome["OVERALL_ACCURACY"] == 1
    assert_no_secret(outcome["log"], *(file.read_text("latin-1") for file in folder.iterdir()))
    return outcome.report


@pytest.mark.parametrize("kind", ADDRESSES)
def test_an_image_and_labels_on_a_private_server(farm, host, kind):
    labels = farm.vector([*tidy.rows(), (None, {"class": "crop"})], suffix=".geojson")
    image, training = (ADDRESSES[kind].format(host=host, name=f.name) for f in (farm.image, labels))
    opened = str if Qgis.versionInt() >= 34400 else QgsVectorLayer  # 3.22 opens only files by name
    report = assert_mapped_in_secret(farm, INPUT=QgsRasterLayer(image), TRAINING=opened(training))
    assert f"{host}/{farm.image.name}" in report and "INPUT has a password, key or query" in report
    assert re.search(f"Skipped 1 feature.*{labels.stem}", report)


@pytest.mark.parametrize("name", ["{address}", "dGFpbA", "My image"])
def test_a_layer_keeps_its_name_unless_that_is_made_from_its_address(farm, host, name):
    address = ADDRESSES["signature"].format(host=host, name=farm.image.name)
    report = assert_mapped_in_secret(
        farm, INPUT=QgsRasterLayer(address, name.format(address=address))
    )
    assert f": {name if name == 'My image' else farm.image.name}</h1>" in report


@pytest.mark.parametrize("virtual", [False, True])
@pytest.mark.parametrize("kind", ADDRESSES)
def test_gdals_words_in_a_refusal(farm, host, kind, virtual):
    gdal.Translate(str(cut := farm.path(".tif")), str(farm.image))
    os.truncate(cut, cut.stat().st_size // 2)
    address, feedback = ADDRESSES[kind].format(host=host, name=cut.name), QgsProcessingFeedback()
    if virtual:
        gdal.Translate(outer := str(farm.path(".vrt")), address)
        address = outer
    with pytest.raises(QgsProcessingException, match=r"cannot be read.*GDAL") as refusal:
        run("classify", feedback, **farm.job(INPUT=QgsRasterLayer(address)))
    assert_no_secret(str(refusal.value), feedback.textLog())


def test_the_refusal_of_an_address_that_cannot_be_opened(farm, host):
    with pytest.raises(QgsProcessingException, match=r"absent\.tif") as refusal:
        farm.classify(INPUT=ADDRESSES["signature"].format(host=host, name="absent.tif"))
    assert_no_secret(str(refusal.value))


@pytest.mark.skipif(Qgis.versionInt() < 34000, reason="credential options came in QGIS 3.40")
def test_a_layer_with_cloud_credentials(farm, host):
    options = {
        "AWS_ACCESS_KEY_ID": KEY,
        "AWS_SECRET_ACCESS_KEY": "madeupsecret",
        "AWS_S3_ENDPOINT": host,
        "AWS_HTTPS": "NO",
        "AWS_VIRTUAL_HOSTING": "FALSE",
    }
    # Set beforehand too, so that no request of QGIS's can go anywhere but to this server.
    with gdal.config_options(options | {"AWS_ACCESS_KEY_ID": "wrong"}, thread_local=False):
        credentials = "".join(f"|credential:{key}={value}" for key, value in options.items())
        layer = QgsRasterLayer(f"/vsis3/bucket/{farm.image.name}{credentials}", "bucket")
        assert "/vsis3/bucket" in assert_mapped_in_secret(farm, INPUT=layer)


def test_a_layer_with_an_authentication_configuration(farm, host):
    manager, config = QgsApplication.authManager(), QgsAuthMethodConfig("Basic")
    assert Path(os.environ["QGIS_CUSTOM_CONFIG_PATH"]).is_dir()  # never a real profile
    manager.setPasswordHelperEnabled(False)
    assert manager.setMasterPassword("for the tests", True)
    config.setName("tests")
    config.setConfigMap({"username": "ann", "password": PASSWORD})
    assert manager.storeAuthenticationConfig(config)[0]
    address = f"/vsicurl/http://{host}/{farm.image.name} authcfg='{config.id()}'"
    assert config.id() in assert_mapped_in_secret(farm, INPUT=QgsRasterLayer(address, "private"))


@pytest.mark.parametrize(
    "address",
    [
        "postgres://dbname='gis' user='ann' password='{0} \\' {0}' table=\"plots\"",
        "PG:dbname=gis password={0} table=plots",
        "MSSQL:server=db;PWD={0};tables=plots",
        "MySQL:gis,user=ann,password={0}",
        "OCI:ann/{0}@gis",
        "url='https://localhost/wfs?map={0}' typename='plots'",
        "/vsicurl?url=https%3A%2F%2Flocalhost%2Fa.tif&header.X={0}",
        "/vsizip//vsicurl/ftp://ann:a@{0}@localhost/a.zip/b.tif",
        "/vsiaz/box/a.tif|credential:AZURE_STORAGE_CONNECTION_STRING=a;b={0}|option:A=B",
        "PLMosaic:mosaic=a|option:API_KEY={0}",
    ],
)
def test_the_secrets_of_other_kinds_of_address(address):
    shown = without_secrets(address.format(PASSWORD))
    assert PASSWORD not in shown and shown[:4] == address[:4]
    assert without_secrets(shown) == shown


@pytest.mark.parametrize(
    "address", ["file:///a.csv?xField=x&yField=y", "C:/secret/ann@work/a.gpkg|layername=why?"]
)
def test_a_local_address_is_left_whole(address):
    assert without_secrets(address) == address
